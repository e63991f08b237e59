# Turns the text of a --help, already escaped for roff, into the sections of a man page.
function enter(name) {
    if (section != name)
        print (section == "EXAMPLES" ? ".fi\n" : "") ".SH " name (name == "EXAMPLES" ? "\n.nf" : "")
    section = name
    after_gap = 0
}

/^$/ { after_gap = 1; next }
/^Usage:/ { enter("SYNOPSIS"); sub(/^Usage: */, "") }
/^$/ { next }
/^[A-Z].* Options:$/ { enter("OPTIONS"); next }
/^Examples?:$/ { enter("EXAMPLES"); next }
section == "SYNOPSIS" && after_gap { enter("DESCRIPTION") }

# A row of a table: an option or a verb, and what it does.
section != "EXAMPLES" && match($0, /^  [^ ]+(, [^ ]+)?  +/) {
    term = substr($0, 3, RLENGTH - 2)
    sub(/ +$/, "", term)
    print ".TP\n\\fB" term "\\fR\n\\&" substr($0, RLENGTH + 1)
    next
}

{
    sub(/^  /, "")
    print (after_gap ? ".PP\n" : "") "\\&" $0
    after_gap = 0
}

END { if (section == "EXAMPLES") print ".fi" }
