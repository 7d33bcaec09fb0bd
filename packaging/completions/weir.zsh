#compdef weir
# Completion of weir for zsh.

_weir_source_option() {
    if compset -P 'format='; then
        compadd csv tsv jsonl json lines access_log debezium pcap
    else
        compadd -S = format encoding date_order decimal delimiter header null \
            common_nulls skip units trim empty_rows totals root regex
    fi
}

_weir_setting() {
    compadd -S = sync checkpoint_bytes disabled_rules sharing adaptation
}

_weir_operand() {
    if [[ $line[1] == run && $#line -eq 2 && -z ${opt_args[(i)-c]} ]]; then
        _files -g '*.sql(-.)'
    else
        _files
    fi
}

local -a common_options=(
    '--data=[keep state in a folder, and resume from it]:folder:_files -/'
    '--threads=[how many threads may work at once]:number: '
    '--batch-rows=[the most rows in a batch]:number: '
    '--memory=[past this size, the largest query stops]:size, such as 512MB: '
    '*--set=[change a setting of the engine]:setting:_weir_setting'
    '(- *)'{-h,--help}'[print the usage]'
)

local -a query_options=(
    '--format=[the format of results]:format:(table csv jsonl)'
    '--emit=[what a continuous query prints]:what to print:(changes final none)'
    '--time=[the time of a stream whose schema is inferred]:column:(arrival)'
    '--lateness=[how late its rows may be]:duration:(unbounded)'
    '--until=[run the clock on through this time at the end of input]:time: '
    '--follow[go on as files grow or are rotated]'
    '*--with=[give an option to the files that a query names]:option:_weir_source_option'
    '--strict[stop at the first incident]'
    '(- *)--version[print the version]'
)

local -a serve_options=(
    '--listen=[the address for PostgreSQL clients]:address:(off)'
    '--http=[the address for HTTP]:address:(off)'
    '--password-file=[the password of clients that may write]:file:_files'
    '--demo[run the demo in the place of a script]'
    '--read-password-file=[the password of clients that only read]:file:_files'
    '--token-file=[the token of HTTP clients that may write]:file:_files'
    '--read-token-file=[the token of HTTP clients that only read]:file:_files'
    '--tls-cert=[the certificate chain]:file:_files'
    '--tls-key=[the key of the certificate]:file:_files'
    '*--allow-host=[a name by which HTTP clients may call the server]:name: '
    '*--allow-origin=[a site whose pages may use the server]:origin: '
    '--allow-files=[where clients may read and write files]:folder:_files -/'
    '--allow-connect=[hosts that clients may name in URIs]:hosts:'
    '--allow-variables=[environment variables that clients may use]:names:'
    '--plugins=[where clients may load shared libraries]:folder:_files -/'
    '--max-connections=[the most clients at once]:number: '
    '--max-message=[the largest message or body]:size: '
    '--max-backlog=[the most that may wait for a subscriber]:size: '
    '--max-subscription-step=[the longest that a subscription computes at one go]:time: '
    '--login-timeout=[the time to log in]:time: '
    '--idle-writer-timeout=[for an idle transaction that blocks writers]:time: '
    '--idle-transaction-timeout=[for any other idle transaction]:time: '
    '--drain-timeout=[for statements to end at a shutdown]:time: '
    '--keep-alive=[between comments to a quiet subscriber]:time: '
)

if (( CURRENT > 2 )) && [[ $words[2] == serve ]]; then
    _arguments $common_options $serve_options '1: :(serve)' '2::script:_files -g "*.sql(-.)"'
    return
fi

if (( ! $words[(I)shell] )); then
    query_options+=('--rejects=[keep the records that were left out]:file:_files')
fi
if (( $words[(I)run] )); then
    query_options+=('-c[run a script that is given inline]:SQL: ')
fi
_arguments -S $common_options $query_options \
    '1:command or query:((run\:"run a script" shell\:"type statements" serve\:"be a server"))' \
    '*:file:_weir_operand'
