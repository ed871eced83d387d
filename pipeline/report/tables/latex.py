"""Escapes any text as printable ASCII that pdflatex typesets without packages."""

import re
import unicodedata

from pylatexenc import latexencode

# pylatexenc's other macros need packages such as amssymb, or the T1 font encoding.
BASE_LATEX_CHARACTERS = re.compile(
    r"(?![«»ÐÞðþĄąĐđĘęĮįŉŊŋŲų])[ -ſΑ-ωϑϕϵ‘’“”†‡•…‰′€™ℓ←↑→↓↔⇐⇒⇔∀∂∃∇∈∉∏∑−√∝∞∩∪∫∼≈≠≡≤≥≪≫⊂⊃⊆⊇⋅]"
)
OVERRIDES = {
    **{character: f"{{{character}}}" for character in "[]*"},  # or a preceding \\ parses them as its argument
    **{"|": r"\textbar", "–": "--", "—": "---", "⁄": "/", "\x7f": "{[}U+007F{]}"},
}
ACCENT_MACROS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)
SCRIPT_MACROS = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}


def escape_latex(value: object) -> str:
    """Return `str(value)` as LaTeX text on one line. A character that no standard font has becomes [U+XXXX]."""
    return _encoder.unicode_to_latex(" ".join(str(value).split()))


def _encode_decomposition(character: str) -> str:
    """Encode a character that has no macro by its Unicode decomposition, or else by its code point."""
    parts = unicodedata.normalize("NFKD", character)
    if len(parts) == 2 and parts[1] in ACCENT_MACROS:
        return f"\\{ACCENT_MACROS[parts[1]]}{{{escape_latex(parts[0])}}}"
    if parts == character:
        return f"{{[}}U+{ord(character):04X}{{]}}"
    macro = SCRIPT_MACROS.get(unicodedata.decomposition(character).partition(" ")[0], "")
    return f"{macro}{{{''.join(map(_encoder.unicode_to_latex, parts))}}}"


_macros = {
    code: macro
    for code, macro in latexencode.get_builtin_uni2latex_dict().items()
    if BASE_LATEX_CHARACTERS.match(chr(code))
} | str.maketrans(OVERRIDES)
_encoder = latexencode.UnicodeToLatexEncoder(
    conversion_rules=[latexencode.UnicodeToLatexConversionRule(latexencode.RULE_DICT, _macros)],
    unknown_char_policy=_encode_decomposition,
    unknown_char_warning=False,
)
