# Completion of weir for bash. It does not need the bash-completion package.
# shellcheck shell=bash

_weir_offer_words() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "$1" -- "$current")
}

# Takes options of compgen.
_weir_offer_paths() {
    compopt -o filenames 2>/dev/null
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "$current")
}

# Offers NAME=, after which the user goes on typing.
_weir_offer_names() {
    compopt -o nospace 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -W "$1" -S = -- "$current")
}

_weir_offer_value() {
    case $1 in
    --format) _weir_offer_words 'table csv jsonl' ;;
    --emit) _weir_offer_words 'changes final none' ;;
    --time) _weir_offer_words arrival ;;
    --lateness) _weir_offer_words unbounded ;;
    --listen | --http) _weir_offer_words off ;;
    --data | --allow-files | --plugins) _weir_offer_paths -d ;;
    --rejects | --*-file | --tls-cert | --tls-key) _weir_offer_paths -f ;;
    --with) _weir_offer_names 'format encoding date_order decimal delimiter header null
        common_nulls skip units trim empty_rows totals root regex' ;;
    --set) _weir_offer_names 'sync checkpoint_bytes disabled_rules sharing adaptation' ;;
    esac
}

_weir_offer_option() {
    local options='--data --threads --batch-rows --memory --set --help -h'
    local query_options='--format --emit --time --lateness --until --follow --with --strict --version'
    case ${operands[0]-} in
    serve)
        options+=' --demo --listen --http --password-file --read-password-file --token-file
            --read-token-file --tls-cert --tls-key --allow-host --allow-origin --allow-files
            --allow-connect --allow-variables
            --plugins --max-connections --max-message --max-backlog --max-subscription-step
            --login-timeout --idle-writer-timeout --idle-transaction-timeout --drain-timeout
            --keep-alive'
        ;;
    shell) options+=" $query_options" ;;
    run) options+=" $query_options --rejects -c" ;;
    *) options+=" $query_options --rejects" ;;
    esac
    _weir_offer_words "$options"
}

_weir_offer_operand() {
    case ${#operands[@]},${operands[0]-} in
    0,) _weir_offer_words 'run shell serve' ;;
    1,run | 1,serve) _weir_offer_paths -o plusdirs -f -X '!*.sql' ;;
    *,serve) ;;
    *) _weir_offer_paths -f ;;
    esac
}

# Bash splits words at "=" and ":". Sets `words` to those up to the cursor, joined again.
_weir_join_words() {
    local rest=${COMP_LINE:0:COMP_POINT} word
    for word in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
        if [[ ${#words[@]} -eq 0 || $rest == [[:space:]]* ]]; then
            words+=("")
        fi
        rest=${rest#"${rest%%[![:space:]]*}"}
        words[-1]+=${rest:0:${#word}}
        rest=${rest:${#word}}
    done
}

# Goes through the words before the cursor. `option` is then the one that awaits its value, if any.
_weir_read_words() {
    local word
    for word in "${words[@]:1:${#words[@]}-2}"; do
        if [[ $option ]]; then
            # The SQL of -c stands for the script.
            [[ $option == -c ]] && operands+=("$word")
            option=
        elif [[ $have_options_ended || $word != -?* ]]; then
            operands+=("$word")
        else
            case $word in
            --) have_options_ended=yes ;;
            --*=* | --follow | --strict | --help | -h | --version) ;;
            *) option=$word ;;
            esac
        fi
    done
}

_weir() {
    local current=$2 words=() operands=() option='' have_options_ended=''
    COMPREPLY=()
    _weir_join_words
    _weir_read_words

    local word=${words[-1]}
    if [[ ! $option && ! $have_options_ended && $word == --*=* ]]; then
        option=${word%%=*}
        word=${word#*=}
    fi

    if [[ $option == --with && $word == format=* ]]; then
        _weir_offer_words 'csv tsv jsonl json lines access_log debezium pcap'
    elif [[ $option ]]; then
        [[ $word == *=* ]] || _weir_offer_value "$option"
    elif [[ ! $have_options_ended && $word == -* ]]; then
        _weir_offer_option
    else
        _weir_offer_operand
    fi
}

complete -F _weir weir
