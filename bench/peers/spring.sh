# spring whole|job CLASS ARGUMENT...: one of the Spring Batch 6 programs in peers/spring, with an empty repository
# whose tables exist. With `job`, the time is the program's own, which leaves out the start of the JVM and of Spring.
source "$ROOT/scripts/lib/spring.sh"
spring_java 6
run_sql 'DROP SCHEMA IF EXISTS spring CASCADE' 'CREATE SCHEMA spring'
"${SPRING[@]}" -XX:TieredStopAtLevel=1 Neighbour spring.BATCH_ default create
[[ $1 == whole ]] || elapsed() { sed -n 's/^job_us=\([0-9]*\).*/\1/p' "$SCRATCH/out"; }
COMMAND=("${SPRING[@]}" "${@:2}")
