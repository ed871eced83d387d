"""The data model that all layers share: records, study and publication files, selectors, labels and errors."""
