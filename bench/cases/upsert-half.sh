# The same upsert when every other row is new, and the rest have changed.
source "$ROOT/bench/cases/upsert.sh"
reset() { reset_to_changed 2; }
