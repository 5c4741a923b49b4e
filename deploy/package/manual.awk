# Turns a program's --help into a manual page. Variables: name, summary, version.

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    sub(/^ +/, "", text)
    return "\\&" text
}

BEGIN {
    printf ".TH %s 1 \"\" \"%s\"\n.nh\n.ad l\n.SH NAME\n%s \\- %s\n", toupper(name), version, name, summary
    section = "DESCRIPTION"
}

/^Usage: /    { synopsis = ".SH SYNOPSIS\n" escaped(substr($0, 8)) "\n"; next }
/^Commands:$/ { section = "COMMANDS"; next }
/^Examples?:$/ { section = "EXAMPLES"; next }
/^Flags/ {
    section = "OPTIONS"
    text[section] = text[section] escaped($0) "\n"
    next
}
/^$/ { section = "DESCRIPTION"; starts_paragraph = 1; next }

section == "COMMANDS" {
    command = $1
    $1 = ""
    text[section] = text[section] ".TP\n.B " command "\n" escaped($0) "\n"
    next
}
section == "OPTIONS" && /^(  -., |      )--/ {
    text[section] = text[section] ".TP\n\\fB" escaped($0) "\\fR\n"
    next
}
{
    if (section == "EXAMPLES" || (starts_paragraph && section == "DESCRIPTION" && text[section]))
        text[section] = text[section] ".PP\n"
    starts_paragraph = 0
    text[section] = text[section] escaped($0) "\n"
}

END {
    printf "%s", synopsis
    count = split("DESCRIPTION COMMANDS OPTIONS EXAMPLES", order, " ")
    for (i = 1; i <= count; i++)
        if (text[order[i]])
            printf ".SH %s\n%s", order[i], text[order[i]]
    print ".SH SEE ALSO"
    print name == "stowage" ? ".BR stowage\\-plan (1)" : ".BR stowage (1)"
}
