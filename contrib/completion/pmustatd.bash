# shellcheck shell=bash
# Completion for pmustatd. Commands and flags come from --help, so they always match the binary.

_pmustatd_offer() { # WORD COMPGEN_OPTION...
    mapfile -t COMPREPLY < <(compgen "${@:2}" -- "$1")
}

_pmustatd_files() {
    compopt -o filenames 2>/dev/null
    _pmustatd_offer "$1" -f
}

_pmustatd() {
    local program=$1 word=$2 previous=$3 command=() help i

    # Bash splits --flag=value at the sign.
    if [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi
    if [[ $word == = ]]; then word=; fi
    if ((COMP_CWORD > 1)) && [[ ${COMP_WORDS[1]} != -* ]]; then command=("${COMP_WORDS[1]}"); fi

    for ((i = 2; i < COMP_CWORD; i++)); do
        [[ ${command[*]} == pause && ${COMP_WORDS[i]} == -- ]] || continue
        if declare -F _command_offset >/dev/null; then
            _command_offset $((i + 1))
        elif ((i + 1 == COMP_CWORD)); then
            _pmustatd_offer "$word" -c
        else
            _pmustatd_files "$word"
        fi
        return
    done

    help=$("$program" "${command[@]}" --help 2>/dev/null)
    case $(awk -v flag="$previous" '/^  --/ && $1 == flag && $2 ~ /^[A-Z:]+$/ { print $2 }' <<<"$help") in
    FILE | PATH) _pmustatd_files "$word" ;;
    GROUP) _pmustatd_offer "$word" -g ;;
    LEVEL) _pmustatd_offer "$word" -W "debug info warn error" ;;
    ?*) COMPREPLY=() ;;
    *)
        if [[ $word == -* ]]; then
            _pmustatd_offer "$word" -W "--help $(awk '/^  --/ { print $1 }' <<<"$help")"
        elif ((COMP_CWORD == 1)); then
            _pmustatd_offer "$word" -W "$(awk 'listing { print $1 } /^Commands/ { listing = 1 }' <<<"$help")"
        elif [[ ${command[*]} == import ]]; then
            _pmustatd_files "$word"
        fi
        ;;
    esac
}

complete -F _pmustatd pmustatd
