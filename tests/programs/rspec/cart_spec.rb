RSpec.describe "Cart" do
  it("starts empty") { expect([]).to be_empty }

  it "adds tax" do
    expect(100 * 1.2).to eq(119)
  end

  it "finds an item" do
    { apple: 1 }.fetch(:pear)
  end

  it "gives a discount" do
    pending "not built yet"
    expect(100).to eq(90)
  end
end
