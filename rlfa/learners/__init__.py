"""The built-in learners. Each top-level module holds the settings class that a file in `conf/learner/` names.

Its `build` assembles an agent from the subpackages:

    approximators/    action values: linear, CMAC and tile coding, neural gas, backpropagation network
    updates/          temporal-difference rules: Sarsa(λ), Q(λ), residual gradient
    traces/           dense and sparse eligibility traces
    exploration/      Boltzmann, max-random and ε-greedy action selection
    model_based/      world models, prioritized sweeping, least-squares models
    policy_search/    PIPE, policy gradient, an evolution strategy

Agents implement `rlfa.interface.Agent`, which documents `act`, `end_trial` and `policy`. Each trains one seed in
each SIMD lane. In all kernels, `lane` is the index of one lane and `mask` selects several.
"""
