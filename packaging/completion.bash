# Written by scripts/reference from the program's tables.
_tranche() {
    local words='' common='--help --json --db --repo --schema --table-prefix --migrate --brokers --kafka-config --topic-prefix --jobs --plugins --data --buckets --slots --lease --patience --http --http-token --http-hosts --retention --log --sweep'

    case ${COMP_WORDS[1]}:$3:$2 in
    *:--repo:*) words='postgres memory' ;;
    *:--migrate:*) words='auto never' ;;
    *:--log:*) words='text json' ;;
    *:--sweep:*) words='on off' ;;
    *:--duplicates:*) words='load skip' ;;
    import:*:-*) words="$common --mode --key --ignore --create --atomic --allow-empty --max-delete --skip-limit --partitions --chunk --set --next --again --from-start --resume --duplicates" ;;
    export:*:-*) words="$common --query --key --partitions --chunk --set --next --again --from-start --resume" ;;
    init:*:-*) words="$common --set" ;;
    check:*:-*) words="$common" ;;
    *:--duplicates:*) words='load skip' ;;
    run:*:-*) words="$common --next --again --from-start --resume --duplicates --skip-limit" ;;
    *:--duplicates:*) words='load skip' ;;
    submit:*:-*) words="$common --wait --request-id --next --again --from-start --resume --duplicates" ;;
    worker:*:-*) words="$common" ;;
    status:*:-*) words="$common --watch" ;;
    history:*:-*) words="$common --limit --before" ;;
    rejects:*:-*) words="$common --summary --raw --step" ;;
    files:*:-*) words="$common --name --limit --adopt" ;;
    stop:*:-*) words="$common" ;;
    *:--duplicates:*) words='load skip' ;;
    restart:*:-*) words="$common --skip-limit --again --from-start --resume --duplicates --no-wait" ;;
    abandon:*:-*) words="$common" ;;
    recover:*:-*) words="$common" ;;
    migrate:*:-*) words="$common" ;;
    purge:*:-*) words="$common --older-than --spring" ;;
    doctor:*:-*) words="$common" ;;
    esac
    ((COMP_CWORD > 1)) || words='--help --version import export init check run submit worker status history rejects files stop restart abandon recover migrate purge doctor'
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
complete -o default -F _tranche tranche
