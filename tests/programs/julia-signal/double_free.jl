@noinline function release_twice(size)
    block = Libc.malloc(size)
    Libc.free(block)
    Libc.free(block)
end
release_twice(64)
