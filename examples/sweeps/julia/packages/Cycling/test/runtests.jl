using Cycling, Test

@testset "kilometres" begin
    @test Cycling.kilometres(10) ≈ 16.1 atol = 0.1
end
