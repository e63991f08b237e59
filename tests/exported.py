"""Reading exports back, and the stacks from the SQL views to check them against."""
import collections
import gzip
import json
import re

from harness import ROOT, profctl, query, run

Frame = collections.namedtuple("Frame", "function module file line")


def weighed_stacks(db, where="recording_id = 1"):
    """Weights by stack, outermost frame first."""
    weights = dict(query(db, f"""SELECT stack_id, sum(coalesce(weight_ns, weight_events))
        FROM samples WHERE {where} GROUP BY 1"""))
    frames = collections.defaultdict(list)
    for stack_id, *frame in query(db, f"""
            SELECT stack_id, function, module, file, line FROM stack_frames
            WHERE stack_id IN (SELECT stack_id FROM samples WHERE {where})
            ORDER BY stack_id, depth DESC"""):
        frames[stack_id].append(Frame(*frame))
    return tally((tuple(frames[stack_id]), weight) for stack_id, weight in weights.items())


def tally(pairs):
    sums = collections.Counter()
    for key, weight in pairs:
        sums[key] += weight
    return sums


def functions(stack):
    return [frame.function for frame in stack]


def under(stacks, *wanted):
    """The weight of the stacks that hold any of these functions."""
    return sum(weight for stack, weight in stacks.items() if set(wanted) & set(functions(stack)))


def inside(stacks, function):
    return sum(weight for stack, weight in stacks.items() if stack[-1].function == function)


def read_json(db, *arguments):
    return json.loads(profctl(*arguments, "--db", db, "--json").stdout)


def export(db, kind, path, *options):
    profctl("export", "--db", db, "--format", kind, "-o", path, *options)
    return path


def read_folded(path):
    """Sample counts by stack."""
    lines = path.read_bytes().decode().split("\n")[:-1]
    return tally((tuple(stack.split(";")), int(count))
                 for stack, count in (line.rsplit(" ", 1) for line in lines))


def read_callgrind(path):
    """Self cost by function, and the cost of the calls into each. Every line must be known."""
    heading, body = path.read_bytes().decode().split("\n\n", 1)
    assert all(re.match(r"# callgrind format$|[a-z]+: ", line) for line in heading.split("\n"))
    names, now, own, called = {}, {}, collections.Counter(), collections.Counter()
    for line in filter(None, body.split("\n")):
        if position := re.fullmatch(r"(c?(?:ob|fl|fi|fn))=\((\d+)\)(?: (.*))?", line):
            key, number, name = position.groups()
            if key.endswith("fn"):
                now[key] = names.setdefault(number, name)
        elif not re.fullmatch(r"calls=[1-9]\d* \d+", line):
            cost = int(re.fullmatch(r"\d+ (\d+)", line)[1])
            (called if "cfn" in now else own)[now.pop("cfn", now["fn"])] += cost
    return own, called


def read_gprof(path):
    """Self time by function from the flat profile, and the call graph's text."""
    flat, graph, end = path.read_bytes().decode().split("\f\n")
    assert end == ""
    rows = (line.split(None, 3) for line in flat.split("\n")[5:-1])
    return tally((name, float(self)) for _, _, self, name in rows), graph


def varint(data):
    number = shift = 0
    for byte in data:
        number, shift = number | (byte & 0x7f) << shift, shift + 7
        if byte < 0x80:
            return number
    return None


def message(data):
    """The values of a protocol buffer, by field number."""
    data, fields = iter(data), collections.defaultdict(list)
    while key := varint(data):
        value = varint(data)
        fields[key >> 3].append(bytes(next(data) for _ in range(value)) if key & 7 else value)
    return fields


def read_pprof(path):
    """Weights by stack of names."""
    profile = message(gzip.decompress(path.read_bytes()))
    names = {each[1][0]: profile[6][each[2][0]].decode() for each in map(message, profile[5])}
    frames = {each[1][0]: [names[message(line)[1][0]] for line in each[4]]
              for each in map(message, profile[4])}
    stacks = collections.Counter()
    for sample in map(message, profile[2]):
        packed = iter(sample[1][0])
        stack = [name for number in iter(lambda: varint(packed), None) for name in frames[number]]
        stacks[tuple(reversed(stack))] += sample[2][1]
    return stacks


def documented_answers(db):
    """What the stock shell answers to each query in docs/sql.md, as lines."""
    examples = re.findall(r"```sql\n(.*?)```", (ROOT / "docs" / "sql.md").read_text(), re.DOTALL)
    return [run("sqlite3", "-init", "/dev/null", "-readonly", db, example).stdout.splitlines()
            for example in examples]


def restore(version, db):
    """The store of that format in tests/fixtures, whose dump says at its top what it holds."""
    dump = ROOT / "tests" / "fixtures" / f"store_format_{version}.sql"
    run("sqlite3", "-bail", db, input=dump.read_text())
    return db
