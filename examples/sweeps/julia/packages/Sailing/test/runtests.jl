using Sailing, Test

@testset "metres_an_hour" begin
    @test Sailing.metres_an_hour(1) ≈ 1852 atol = 0.1
end
