# CSV through Kafka on two workers, against tranche import.
start_broker
# shellcheck disable=SC2016 # a parameter of the job
job=$(job_file '"read": {"type": "csv", "path": "${file}"}')
start_workers 2 "$TRANCHE" worker --schema workers --jobs "${job%/*}" --data "$SCRATCH/input"
contender 'tranche import' tranche import "$(input)" target
contender 'submit, two workers' submit "$(input)"
