# Completion for profctl and profd. Verbs and options come from --help, so none is ever missing.
# shellcheck shell=bash disable=SC2034

_profctl_offer()
{
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur")
}

# Offers what a query gives, from the store that the line names.
_profctl_query()
{
    local i store=()
    for ((i = 2; i < cword - 1; i++)); do
        case ${words[i]} in
        --db | --socket) store+=("${words[i]}" "${words[i + 1]}") ;;
        --db=* | --socket=*) store+=("${words[i]}") ;;
        esac
    done
    # compgen expands its words, so only plain names are offered.
    local query="SELECT DISTINCT name FROM ($1) WHERE name NOT GLOB '*[^A-Za-z0-9_.-]*'"
    _profctl_offer "$("${words[0]}" sql "${store[@]}" --csv "$query" 2>/dev/null | sed '1d; s/\r//')"
}

_profctl_recordings()
{
    _profctl_query "SELECT name FROM recordings
        UNION SELECT id FROM recordings WHERE kind = 'record'"
}

_profctl_spans()
{
    _profctl_query "SELECT name FROM probes WHERE kind IN ('start', 'phase')"
}

# Fails if the previous word takes no value.
_profctl_value()
{
    case $prev in
    --by)
        case ${words[1]} in
        diff) _profctl_offer "function line" ;;
        timeline) _profctl_offer "thread function span process unit host" ;;
        *) _profctl_offer "function line file module symbol process thread unit host" ;;
        esac
        ;;
    --format) _profctl_offer "$(sed -En '/^Formats:/,/^$/s/^  ([a-z]+) .*/\1/p' <<<"$help")" ;;
    --state) _profctl_offer "cpu blocked runnable all" ;;
    --event | -e)
        _profctl_offer "cpu-clock page-faults minor-faults major-faults cycles instructions
            cache-misses branch-misses"
        ;;
    --sort) _profctl_offer "self own total calls" ;;
    --recording) _profctl_recordings ;;
    --span) [[ ${words[1]} == record ]] || _profctl_spans ;;
    --pid | -p) _pids ;;
    --user) mapfile -t COMPREPLY < <(compgen -u -- "$cur") ;;
    --unit)
        local unit
        while read -r unit _; do
            [[ $unit == "$cur"* ]] && COMPREPLY+=("$unit")
        done < <(systemctl list-units --plain --no-legend --type=service,scope 2>/dev/null)
        ;;
    *)
        [[ $prev == -* && $help =~ \ "$prev"(,\ --[a-z-]+)?=([A-Z]+) ]] || return 1
        case ${BASH_REMATCH[2]} in
        FILE | PATH) _filedir ;;
        DIR) _filedir -d ;;
        esac
        ;;
    esac
    return 0
}

_profctl_option()
{
    _profctl_offer "$(sed -En 's/^  (-., )?(--[a-z-]+).*/\2/p' <<<"$help")"
}

_profctl()
{
    local cur prev words cword split help i
    _init_completion -s || return
    if ((cword == 1)); then
        _profctl_offer "--help --version $("$1" --help | sed -En 's/^  ([a-z]+) .*/\1/p')"
        return
    fi
    for ((i = 2; i < COMP_CWORD; i++)); do
        if [[ ${words[1]} == record && ${COMP_WORDS[i]} == -- ]]; then
            _command_offset $((i + 1))
            return
        fi
    done

    help=$("$1" "${words[1]}" --help 2>/dev/null)
    _profctl_value && return
    case $cur:${words[1]} in
    -*) _profctl_option ;;
    *:delete | *:diff) _profctl_recordings ;;
    *:spans) _profctl_spans ;;
    *:events) _profctl_query "SELECT name FROM probes WHERE kind != 'count'" ;;
    *:annotate | *:symbolize) _filedir ;;
    esac
}

_profd()
{
    local cur prev words cword split help
    _init_completion -s || return
    help=$("$1" --help 2>/dev/null)
    _profctl_value || _profctl_option
}

complete -F _profctl profctl
complete -F _profd profd
