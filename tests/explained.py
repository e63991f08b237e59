"""Reading what explain and diff say."""
import json

from harness import profctl

# Gives the command an empty folder in place of the system's debug files.
WITHOUT_DEBUG_FILES = ["unshare", "--mount", "sh", "-c",
                       'mount -t tmpfs none /usr/lib/debug && exec "$@"', "sh"]


def explain(db, *options):
    return json.loads(profctl("explain", "--db", db, "--json", *options).stdout)


def findings(db, *options):
    """The largest finding of each kind, in their order."""
    by_kind = {}
    for finding in explain(db, *options)["findings"]:
        by_kind.setdefault(finding["kind"], finding)
    return by_kind


def costs(db, *options):
    return [kind for kind, finding in findings(db, *options).items() if not finding["caveat"]]


def diff(db, *arguments, **options):
    return json.loads(profctl("diff", "--db", db, "--json", *arguments, **options).stdout)
