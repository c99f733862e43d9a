"""What is asked, as plain data. Nothing here imports a modeling language.

A `game` is a chart, with its `symmetry`, any fit at `equal_skill`, and target `weights`.
`play_constraints` and `teams` restrict how it is played. `balance`, `edit`, `duel`, `tune`,
`review` and `uncertainty` each pose a job's problem, with the shared `handicaps`, `limits` and
`units`, and `examples` has ready-made problems. All layers use `errors`, `messages`, `options`,
`numeric`, `provenance` and `pickling`.
"""
