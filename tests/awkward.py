"""A recording whose names and source try to be markup."""
import os

import harness

NAMES = [b"</script><img src=x onerror=alert(1)>", b"<!--a;b&amp;]]>",
         b"new\nline\xe2\x80\xa8\x1b[2J", b"caf\xe9\x01\xef\xbf\xbf"]
HOT_LINE = 5
HOT_TEXT = "\tBURN(0.3); /* </script><!-- <b>&lt;\u2028caf\ufffd */"
SOURCE = [
    b'\xef\xbb\xbf#include "burn.h"',
    b"void odd0(void), odd1(void), odd2(void), odd3(void);",
    b"FRAME void hot(void)",
    b"{",
    HOT_TEXT.encode().replace("\ufffd".encode(), b"\xe9"),
    b"}",
    b"FRAME void cool(void) { BURN(0.1); }",
    b"FRAME void nest(int depth) { if (depth) CALL(nest(depth - 1)); else CALL(cool()); }",
    b"int main(void) { hot(); nest(60); odd0(); odd1(); odd2(); CALL(odd3()); }",
    *[b""] * 20,
    b'const char *secret = "far from any sample";',
]


def record(folder):
    """Gives the store. The functions in NAMES have no debug information."""
    source, db = folder / "<b>&.c", folder / "profd.db"
    source.write_bytes(b"\r\n".join(SOURCE))
    (folder / "odd.c").write_text('#include "burn.h"\n' + "".join(
        f"void odd{i}(void) {{ BURN(0.04{i}); }}\n" for i in range(len(NAMES))))
    compiler = ["gcc", "-O2", "-I", harness.WORKLOADS]
    harness.run(*compiler, "-c", "odd.c", cwd=folder)
    harness.run(*compiler, "-g", "-o", "awkward", source, "odd.o", cwd=folder)
    renames = [word for i, name in enumerate(NAMES)
               for word in ("--redefine-sym", f"odd{i}={os.fsdecode(name)}")]
    harness.run("objcopy", *renames, folder / "awkward")
    harness.record(db, folder / "awkward", "</title><i>", freq=5000, env={
        **os.environ, "XDG_CACHE_HOME": str(folder), "PROFD_SOCKET": str(folder / "no-daemon")})
    return db
