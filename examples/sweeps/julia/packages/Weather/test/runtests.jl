using Weather, Test

@testset "absolute" begin
    @test Weather.absolute(20) ≈ 293.15 atol = 0.1
end
