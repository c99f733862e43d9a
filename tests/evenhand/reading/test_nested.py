"""Stats in JSON and YAML. What is written is checked as text, and by the libraries' own loaders."""

import json5
import pytest
import yaml

import evenhand as eh
from evenhand.reading.stats import read_stats

FILES = {
    "a.yaml": "u:\n- id: Ogre # 90 é\n  s: {hp: 90}\n-   id: Imp\n    s:\n       hp: @ # 4\n",
    "deep.yml": "g:\n  rules: {turns: 40}\n  all:\n    Ogre: {s: {hp: 90}}\n    Imp: {s: {hp: @}}",
    "documents.yaml": "---\nname: Ogre\ns: {hp: 90}\n---\nname: Imp\ns: {hp: !!int @}\n...\n",
    "two.json": '{"a": [{"id": "Ogre", "s": {"hp": 90}}],\n"b": [{"id": "Imp", "s": {"hp": @}}]}',
    "comments.jsonc": '// 1 "\n{"Ogre": {"s": {"hp": 9e+1,},}, /* 40 */ "Imp": {"s": {"hp": @}}}\n',
    "loose.json5": "{Ogre: {u2: '4 //', c: 0x1E, s: {hp: +90}}, Imp: {m: -Infinity, s: {hp: @}}}",
    "quoted.json": '{"Ogre": {"7": "a \\"1\\"", "s": {"hp": "90"}}, "Imp": {"s": {"hp": "@"}}}',
    "quoted.yaml": "Ogre: {s: {hp: '90'}}\nImp:\n  s:\n    hp:\t\"@\"\t# 4\n",
    "unity.asset": "%TAG !u! tag:unity3d.com,2011:\n--- !u!114 &1\nm_Name: Ogre\ns: {hp: 90}\n"
    "--- !u!114 &2\nm_Name: Imp\ns: {hp: @}\n",
    "lines.json": '{"id": "Ogre", "s": {"hp": 90}}\n{"id": "Imp", "s": {"hp": @}}\n',
}
ANCHORS = """\
defaults: &usual
  hp: 50
  kit: {range: 1, tags: [melee, "a, b"], since: 2020-01-02}
Ogre: &ogre
  <<: *usual  # As most.
  speed: &slow 2
Imp: {<<: *usual, speed: *slow}
Troll: *ogre
Elf:
  <<:
    - *ogre
    - *usual
  hp: 30
"""


def sheet_of(tmp_path, name, text, vary=None, path=None):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return read_stats(tmp_path / name, vary, path)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_only_the_changed_number_differs(name, encoding, end, tmp_path):
    def content(hp):
        return FILES[name].replace("@", hp).replace("\n", end).encode(encoding)

    (tmp_path / name).write_bytes(content("40"))
    sheet = read_stats(tmp_path / name, None, None)
    stats = sheet.todays
    assert {name: own["s.hp"] for name, own in stats.items()} == {"Ogre": 90, "Imp": 40}
    stats["Imp"]["s.hp"] = 105
    assert sheet.document_with(stats, sheet.document.language) == content("105")


@pytest.mark.parametrize(
    ("typed", "value", "written"),
    [
        ("2.50", 3, "3.00"),
        ("2.5", 2.75, "2.75"),
        ("2", 3.0, "3"),
        ("0x1E", 31, "31"),
        ("1.0e-3", 1e-5, "0.00001"),
    ],
)
def test_a_number_keeps_its_type(typed, value, written, tmp_path):
    text = "{a: {x: %s}, b: {x: 1}}"
    sheet = sheet_of(tmp_path, "s.json5", text % typed)
    patched = sheet.document_with({"a": {"x": value}, "b": {"x": 1}}, "JSON").decode()
    assert patched == text % written
    assert json5.loads(patched)["a"]["x"] == value


@pytest.mark.parametrize("name", ["Ogre", "Imp", "Troll", "Elf"])
@pytest.mark.parametrize("stat", ["hp", "speed", "kit.range"])
def test_a_value_from_an_anchor_changes_alone(name, stat, tmp_path):
    sheet = sheet_of(tmp_path, "s.yaml", ANCHORS)
    stats = sheet.todays
    assert list(stats) == ["Ogre", "Imp", "Troll", "Elf"]
    stats[name][stat] = 77
    expected = yaml.safe_load(ANCHORS)
    change = {"kit": expected[name]["kit"] | {"range": 77}} if "." in stat else {stat: 77}
    expected[name] = expected[name] | change
    patched = sheet.document_with(stats, "YAML").decode()
    assert yaml.safe_load(patched) == expected
    assert "  <<: *usual  # As most.\n" in patched


def test_the_patch_is_written_in_the_language_of_the_stats(tmp_path):
    text = "Ogre: {hp: 90, damage: 10}\nImp: {hp: 40, damage: 15, min_hp: 9, max_hp: 99}\n"
    (tmp_path / "s.yaml").write_text(text)
    result = eh.tune(tmp_path / "s.yaml", "lanchester")
    eh.write_result(result, tmp_path / "new.yml")
    assert (tmp_path / "new.yml").read_text() == text.replace("40", "60")
    with pytest.raises(eh.InputError, match="not records in JSON"):
        eh.write_result(result, tmp_path / "new.jsonc")


def test_the_kind_of_record_is_chosen_by_path_or_by_what_varies(tmp_path):
    text = "crit: 2\nunits: {a: {hp: 1}, b: {hp: 2}}\nitems: {c: {gold: 3}, d: {gold: 4}}"
    assert sheet_of(tmp_path, "s.yaml", text, path="items").names == ["c", "d"]
    sheet = sheet_of(tmp_path, "s.yaml", text, {"hp": "1,9", "crit": "1,3"})
    assert sheet.todays == {"a": {"hp": 1}, "b": {"hp": 2}, "*": {"crit": 2}}
    with pytest.raises(eh.InputError, match="several kinds of record.*units.*items"):
        sheet_of(tmp_path, "s.yaml", text)
    with pytest.raises(eh.InputError, match="Choose units or items"):
        sheet_of(tmp_path, "s.yaml", text, path="heroes")


def test_a_tag_constructs_nothing(tmp_path):
    made = tmp_path / "made"
    text = f"a: {{hp: 1, x: !!python/object/apply:os.mkdir ['{made}']}}\nb: {{hp: 2}}"
    assert sheet_of(tmp_path, "s.yaml", text).todays["a"] == {"hp": 1, "x.0": str(made)}
    assert not made.exists()


DOUBLING = "k0: &k0 [1]\n" + "".join(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("s.yaml", DOUBLING, "aliases stand for over"),
        ("s.yaml", "a: &a {hp: 1, me: *a}", "no anchor of that name ends before"),
        ("s.yaml", "a: {hp: 1}\na: {hp: 2}", "Line 2 has the key 'a' again"),
        ("s.yaml", "a: {hp: 1}\nb: {hp: 2", "Line 2 is not YAML"),
        ("s.yaml", "- {hp: 1}\n- {hp: 2}", "a name or an id"),
        ("s.yaml", "- {id: ' ', hp: 1}\n- {id: b, hp: 2}", "a blank name"),
        ("s.yaml", "#".ljust(1_000_001), "limit of 1,000,000 bytes"),
        ("s.json", '{"a": {"hp": 1}\n"b": {"hp": 2}}', "not JSON.*line 2"),
        ("s.jsonc", '//\n{"a": {"hp": 1}, "a": {"hp": 2}}', "occurs twice"),
    ],
    ids=range(9),
)
def test_a_file_that_cannot_be_read_names_the_cause(name, text, message, tmp_path):
    with pytest.raises(eh.InputError, match=message):
        sheet_of(tmp_path, name, text)


def test_flat_json_with_percentages_is_a_table(tmp_path):
    text = '[{"name": "a", "id": 1, "crit": "9%"}, {"name": "b", "id": 2, "crit": "25%"}]'
    assert sheet_of(tmp_path, "s.json", text, {"crit": "0,1"}).todays["b"]["crit"] == 0.25


def test_an_alias_keeps_its_quotes(tmp_path):
    sheet = sheet_of(tmp_path, "s.yaml", "a: &a {hp: '1', id: '007'}\nb: *a")
    patched = sheet.document_with({"a": sheet.todays["a"], "b": {"hp": 2, "id": "007"}}, "YAML")
    assert yaml.safe_load(patched) == {"a": {"hp": "1", "id": "007"}, "b": {"hp": "2", "id": "007"}}


def test_text_that_looks_like_a_number_cannot_vary(tmp_path):
    with pytest.raises(eh.InputError, match="a:hp is the text '1'"):
        sheet_of(tmp_path, "s.yaml", "a: {hp: !!str 1, x: 1}\nb: {x: 2}", {"hp": "1,9"})
