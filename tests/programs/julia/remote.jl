using Distributed
addprocs(1)
@everywhere spread(variance) = sqrt(variance)
remotecall_fetch(spread, 2, -4.0)
