using Test

midpoint(values) = values[length(values) ÷ 2]

@testset "Quantiles" begin
    @testset "odd length" begin
        @test midpoint([1, 2, 3]) == 2
    end
    @testset "one value" begin
        @test midpoint([7]) == 7
    end
    @testset "other checks" begin
        @test midpoint([1, 2]) == 1
        @test_throws ArgumentError midpoint([1, 2])
        @test midpoint([1, 2])
        @test_broken midpoint([4, 5]) == 4
        @test_skip midpoint([]) == 0
    end
end
