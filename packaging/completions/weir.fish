# Completion of weir for fish.

# Prints a line for each operand before the cursor: a command's name, or else "other".
function __weir_operands
    set -l is_value false
    for word in (commandline -opc)[2..]
        if $is_value
            set is_value false
            continue
        end
        switch $word
            case '--*=*' --follow --strict --help -h --version --
            case -c
                set is_value true
                echo other
            case run shell serve
                echo $word
            case - '* *'
                echo other
            case '-*'
                set is_value true
            case '*'
                echo other
        end
    end
end

# Whether those, joined by spaces, match a regular expression.
function __weir_after
    set -l operands (__weir_operands)
    string match -qr -- $argv[1] "$operands"
end

function __weir_query_option
    complete -c weir -n 'not __weir_after ^serve' $argv
end

function __weir_serve_option
    complete -c weir -n '__weir_after ^serve' $argv
end

set -l folders '(__fish_complete_directories)'
set -l formats format={csv,tsv,jsonl,json,lines,access_log,debezium,pcap}

complete -c weir -n '__weir_after "^\$"' -f -a run -d 'Run a script'
complete -c weir -n '__weir_after "^\$"' -f -a shell -d 'Type statements'
complete -c weir -n '__weir_after "^\$"' -f -a serve -d 'Be a server'
complete -c weir -n '__weir_after "^(run|serve)\$"' -f -k -a '(__fish_complete_suffix .sql)'
complete -c weir -n '__weir_after "^serve "' -f

complete -c weir -l data -x -a $folders -d 'Keep state in a folder, and resume from it'
complete -c weir -l threads -x -d 'How many threads may work at once'
complete -c weir -l batch-rows -x -d 'The most rows in a batch'
complete -c weir -l memory -x -d 'Past this size, the largest query stops'
complete -c weir -l set -x -a 'sync= checkpoint_bytes= disabled_rules= sharing= adaptation=' \
    -d 'Change a setting of the engine'
complete -c weir -s h -l help -d 'Print the usage'

complete -c weir -n '__weir_after ^run' -s c -x -d 'Run a script that is given inline'
complete -c weir -n 'not __weir_after "^(serve|shell)"' -l rejects -r -F \
    -d 'Keep the records that were left out'

__weir_query_option -l format -x -a 'table csv jsonl' -d 'The format of results'
__weir_query_option -l emit -x -a 'changes final none' -d 'What a continuous query prints'
__weir_query_option -l time -x -a arrival -d 'The time of a stream whose schema is inferred'
__weir_query_option -l lateness -x -a unbounded -d 'How late its rows may be'
__weir_query_option -l until -x -d 'Run the clock on through this time at the end of input'
__weir_query_option -l follow -d 'Go on as files grow or are rotated'
__weir_query_option -l with -x -a "$formats encoding= date_order= decimal= delimiter= header=
    null= common_nulls= skip= units= trim= empty_rows= totals= root= regex=" \
    -d 'Give an option to the files that a query names'
__weir_query_option -l strict -d 'Stop at the first incident'
__weir_query_option -l version -d 'Print the version'

__weir_serve_option -l listen -x -a off -d 'The address for PostgreSQL clients'
__weir_serve_option -l http -x -a off -d 'The address for HTTP'
__weir_serve_option -l demo -d 'Run the demo in the place of a script'
__weir_serve_option -l password-file -r -F -d 'The password of clients that may write'
__weir_serve_option -l read-password-file -r -F -d 'The password of clients that only read'
__weir_serve_option -l token-file -r -F -d 'The token of HTTP clients that may write'
__weir_serve_option -l read-token-file -r -F -d 'The token of HTTP clients that only read'
__weir_serve_option -l tls-cert -r -F -d 'The certificate chain'
__weir_serve_option -l tls-key -r -F -d 'The key of the certificate'
__weir_serve_option -l allow-host -x -d 'A name by which HTTP clients may call the server'
__weir_serve_option -l allow-origin -x -d 'A site whose pages may use the server'
__weir_serve_option -l allow-files -x -a $folders -d 'Where clients may read and write files'
__weir_serve_option -l allow-connect -x -d 'Hosts that clients may name in URIs'
__weir_serve_option -l allow-variables -x -d 'Environment variables that clients may use'
__weir_serve_option -l plugins -x -a $folders -d 'Where clients may load shared libraries'
__weir_serve_option -l max-connections -x -d 'The most clients at once'
__weir_serve_option -l max-message -x -d 'The largest message or body'
__weir_serve_option -l max-backlog -x -d 'The most that may wait for a subscriber'
__weir_serve_option -l max-subscription-step -x -d 'The longest that a subscription computes at one go'
__weir_serve_option -l login-timeout -x -d 'The time to log in'
__weir_serve_option -l idle-writer-timeout -x -d 'For an idle transaction that blocks writers'
__weir_serve_option -l idle-transaction-timeout -x -d 'For any other idle transaction'
__weir_serve_option -l drain-timeout -x -d 'For statements to end at a shutdown'
__weir_serve_option -l keep-alive -x -d 'Between comments to a quiet subscriber'

functions --erase __weir_query_option __weir_serve_option
