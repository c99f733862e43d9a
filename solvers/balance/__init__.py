"""Certified handicaps. `solve` has the whole path, and each of its stages is a module here.

posing → runners → refinement → certification → advice → explanation

within.py      the least patch that brings everyone within a tolerance
core/          what all stages share: the posed problem, objectives, certificates, `Solution`
direct/        methods that need no declared model: Newton, Sinkhorn, SQP and SciPy's
discrete/      steps, whole costs and few changes, by a MILP or by local search
band/          a mix that is chosen within a band of play rates
diagnostics/   proofs of impossibility, binding limits and hard counters
"""
