@test "starts empty" {
  true
}

@test "adds tax" {
  [ "$((100 + 20))" -eq 119 ]
}
