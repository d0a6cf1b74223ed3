#compdef tranche
# Written by scripts/reference from the program's tables.
local -a subcommands flags

subcommands=(
    'import:Load a CSV, JSON Lines or JSON file, or a glob of them, into a table.'
    'export:Write a table or a query to a CSV, JSON Lines or JSON file.'
    'init:Print a CREATE TABLE statement and a job file that fit all of a file.'
    'check:Validate a job and its tables, and preview its first rows without writing any.'
    'run:Run a job here, in the foreground, with no broker. JOB is a name or a file.'
    'submit:Ask the workers, through Kafka, to run a job.'
    'worker:Take launch requests and partitions from Kafka until a signal comes.'
    'status:Show one execution with its steps, or else what is running or ran last.'
    'history:List executions, newest first.'
    'rejects:List the records that an execution and its earlier attempts have skipped.'
    'files:List the files that have been loaded, in whole or in part.'
    'stop:Stop an execution at its next commit.'
    'restart:Go on with a failed or stopped execution: on the workers if it was theirs and one lives, else here.'
    'abandon:Give up a failed or stopped execution for good.'
    'recover:Mark as FAILED the executions that nobody is left to run.'
    'migrate:Create the job repository, or bring it up to date.'
    'purge:Remove the history of instances that completed or were abandoned.'
    'doctor:Check the database, the broker and the job files, and change nothing.'
)
if ((CURRENT == 2)); then
    _describe command subcommands
    return
fi

flags=(
    '--json[Print the result as JSON.]'
    '--db=[The database, as a libpq string. The PG* variables and .pgpass work too.]:value:_files'
    '--repo=[Where executions are kept. With memory, which serves run, import and export, nothing is remembered.]:value:(postgres memory)'
    '--schema=[The schema of the job repository.]:value:_files'
    '--table-prefix=[The prefix of Spring Batch'\''s tables.]:value:_files'
    '--migrate=[Whether the repository is created and upgraded on first use.]:value:(auto never)'
    '--brokers=[Kafka'\''s bootstrap servers.]:value:_files'
    '--kafka-config=[librdkafka properties, as for kcat -F\: TLS, SASL and the rest.]:value:_files'
    '--topic-prefix=[What the names of the topics and the group start with.]:value:_files'
    '--jobs=[The folder of job files.]:value:_files'
    '--plugins=[Shared objects that add readers, processors, writers and tasks.]:value:_files'
    '--data=[The folder under which a worker lets requests name paths. Without it they may name none.]:value:_files'
    '--buckets=[The buckets, or folders in them, under which a worker lets requests name objects. Without it they may name none.]:value:_files'
    '--slots=[How many steps the process runs at once. By default one a core, from 2 to 4.]:value:_files'
    '--lease=[How long a silent process keeps its work.]:value:_files'
    '--patience=[How long a run in the foreground waits for a server that went away.]:value:_files'
    '--http=[Where a worker serves the API, the console and the metrics. A port alone means 127.0.0.1.]:value:_files'
    '--http-token=[What HTTP requests must send as a bearer token; needed beyond loopback. Prefer the variable, since other users can see flags.]:value:_files'
    '--http-hosts=[Names under which the worker may be called, besides localhost, its host'\''s name and addresses. A * matches any text.]:value:_files'
    '--retention=[How long a worker keeps the history of instances that completed or were abandoned, such as 30d. By default, for ever.]:value:_files'
    '--log=[The form of the lines on stderr.]:value:(text json)'
    '--sweep=[With off, a worker acts only on messages and makes up for no loss. For diagnosis.]:value:(on off)'
)
case $words[2] in
import) flags+=(
    '--mode=[append (the default), upsert, ignore, replace or sync.]:value:_files'
    '--key=[What identifies a row, if not the primary key.]:value:_files'
    '--ignore=[Fields that have no column.]:value:_files'
    '--create[Create the table that `init` would print, if it is missing.]'
    '--atomic[Show all the rows or none.]'
    '--allow-empty[Let replace and sync empty the table.]'
    '--max-delete=[Let replace and sync shrink the table by N rows, by N%, or `unlimited`.]:value:_files'
    '--skip-limit=[Set aside up to N bad records a step, or "unlimited".]:value:_files'
    '--partitions=[Split the file into N ranges.]:value:_files'
    '--chunk=[Commit every N records.]:value:_files'
    '*--set=[Any setting of the reader, such as encoding=latin1 or type=fixed.]:value:_files'
    '--next[Launch a new instance, with the next run.id.]'
    '--again[Launch even if the instance is complete or the file was loaded before.]'
    '--from-start[Forget the checkpoints and rejects of unfinished steps, and load all.]'
    '--resume[Go on from the checkpoints, though the table or the job has changed.]'
    '--duplicates=[What to do with records that an earlier file has loaded.]:value:(load skip)'
    ) ;;
export) flags+=(
    '--query=[Export this query'\''s rows instead of a table'\''s.]:value:_files'
    '--key=[Order by this column, which lets the export restart and be split.]:value:_files'
    '--partitions=[Read N ranges of the key.]:value:_files'
    '--chunk=[Take a checkpoint every N records.]:value:_files'
    '*--set=[Any setting of the writer, such as delimiter=; or dialect=spreadsheet.]:value:_files'
    '--next[Launch a new instance, with the next run.id.]'
    '--again[Launch even if the instance is complete or the file was loaded before.]'
    '--from-start[Forget the checkpoints and rejects of unfinished steps, and load all.]'
    '--resume[Go on from the checkpoints, though the table or the job has changed.]'
    ) ;;
init) flags+=(
    '*--set=[Any setting of the reader, such as encoding=latin1 or header=false.]:value:_files'
    ) ;;
run) flags+=(
    '--next[Launch a new instance, with the next run.id.]'
    '--again[Launch even if the instance is complete or the file was loaded before.]'
    '--from-start[Forget the checkpoints and rejects of unfinished steps, and load all.]'
    '--resume[Go on from the checkpoints, though the table or the job has changed.]'
    '--duplicates=[What to do with records that an earlier file has loaded.]:value:(load skip)'
    '--skip-limit=[Set aside up to N bad records a step, or "unlimited".]:value:_files'
    ) ;;
submit) flags+=(
    '--wait[Wait for the job to end, and exit as `run` would.]'
    '--request-id=[Act on the request once, however often it is sent under this id.]:value:_files'
    '--next[Launch a new instance, with the next run.id.]'
    '--again[Launch even if the instance is complete or the file was loaded before.]'
    '--from-start[Forget the checkpoints and rejects of unfinished steps, and load all.]'
    '--resume[Go on from the checkpoints, though the table or the job has changed.]'
    '--duplicates=[What to do with records that an earlier file has loaded.]:value:(load skip)'
    ) ;;
status) flags+=(
    '--watch[Keep showing it\: until the execution ends or, without an ID, until a signal comes.]'
    ) ;;
history) flags+=(
    '--limit=[Show N executions rather than 20.]:value:_files'
    '--before=[Show only executions older than this one.]:value:_files'
    ) ;;
rejects) flags+=(
    '--summary[Count them by cause.]'
    '--raw[Print the header and the records as they came, to be fixed and loaded again.]'
    '--step=[Only this step'\''s.]:value:_files'
    ) ;;
files) flags+=(
    '--name=[Only files whose path holds this text.]:value:_files'
    '--limit=[At most this many, newest first; the default is 50.]:value:_files'
    '--adopt[Count as loaded the files that a refused launch of the job has asked about.]'
    ) ;;
restart) flags+=(
    '--skip-limit=[Set aside up to N bad records a step, or "unlimited".]:value:_files'
    '--again[Go on even if that puts old data over a newer load.]'
    '--from-start[Forget the checkpoints and rejects of unfinished steps, and load all.]'
    '--resume[Go on from the checkpoints, though the table or the job has changed.]'
    '--duplicates=[What to do with records that an earlier file has loaded.]:value:(load skip)'
    '--no-wait[If the workers take it, return at once.]'
    ) ;;
purge) flags+=(
    '--older-than=[Remove what ended longer ago than this, such as 30d.]:value:_files'
    '--spring[Also remove what Spring applications ran.]'
    ) ;;
esac
shift words
((CURRENT--))
_arguments $flags '*:argument:_files'
