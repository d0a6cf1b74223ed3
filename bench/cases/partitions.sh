# The same file in 1,000 and in 10,000 partitions.
contender '1,000 partitions' tranche import "$(input)" target --partitions 1000
contender '10,000 partitions' tranche import "$(input)" target --partitions 10000
