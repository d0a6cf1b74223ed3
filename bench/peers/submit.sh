# submit FILE: asks the running workers to load it, under a name that they have not seen.
ln "$1" "$1.$BASHPID"
COMMAND=("$TRANCHE" submit bench "file=$1.$BASHPID" --wait)
