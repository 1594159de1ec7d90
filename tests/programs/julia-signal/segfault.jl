@noinline peek_header(address) = unsafe_load(Ptr{Int}(address))
@noinline open_archive(address) = peek_header(address) + 1
println(open_archive(16))
