load_cache(path) = read(path, String)

try
    load_cache("cache.bin")
catch problem
    @error "starting without a cache" exception = (problem, catch_backtrace())
end

using Test
@testset "Cache" begin
    @test_throws SystemError load_cache("cache.bin")
end
