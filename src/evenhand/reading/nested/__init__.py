"""Stats in a JSON or YAML file, read so that a patch can be written back into the same text.

`json_` and `yaml_` parse a file into a tree that knows where each number is. `sheet` finds the
records in that tree, and names each stat by its path, such as baseStats.hp.
"""
