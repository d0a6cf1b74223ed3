# CSV into a table with no index, against pgloader.
contender 'tranche import' tranche import "$(input)" target
contender 'pgloader' pgloader "$(input)"
