#!/bin/bash
# Remakes the examples of Rust, Go, Node, Java and R. TOOLS is a folder to hide from the logs.
source "$(dirname "$0")/record.sh"

project stock rust
cargo test -q --no-run 2>/dev/null && cargo build -q
RUST_BACKTRACE=1 record rust/backtrace cargo run
RUST_BACKTRACE=full record rust/backtrace-full cargo run
export RUST_BACKTRACE=0
record rust/poisoned-lock cargo run poison
record rust/stack-overflow target/debug/stock overflow
record cargo-test/failures cargo test --lib -- --test-threads 1
record cargo-test/should-panic-passing cargo test --lib good -- --nocapture
record cargo-test/nextest cargo nextest run --lib -j 1 --no-fail-fast
record rustc/mismatched-types cargo build --features broken

project queue go
for case in nil deadlock; do record go/$case go run . $case; done
record go/race go run -race . race
record go-build/undefined go build ./broken
record go-build/vet go vet ./vetted
record go-test/subtest go test -run 'Empty|Len' .
record go-test/verbose go test -v -run 'Empty|Len' .
record go-test/json go test -json -run 'Empty|Len' .
record go-test/panic go test -run Nil .
record go-test/timeout go test -v -timeout 200ms -run Slow .
record go-test/passing go test -v -run Empty .

project cart node npm
for case in uncaught cause missing-module missing-import syntax-error heap logged; do
    record node/$case node --max-old-space-size=32 main.js $case
done
for reporter in tap spec; do record node-test/$reporter node --test --test-reporter $reporter cart.test.js; done
record jest/failures jest
record jest/passing jest -t free
sed -e '1s/.*/import { describe, it, expect } from "vitest";/' -e '2s/.*/import { total } from ".\/cart";/' \
    -e '3d; 4s/=.*/= (a, b) => expect(a).toBe(b);/' cart.test.js >cart.spec.mjs
record jest/vitest vitest run spec
record mocha/failures mocha cart.test.js
record mocha/passing mocha -g free cart.test.js
record tsc/plain tsc --noEmit count.ts
record tsc/pretty tsc --noEmit --pretty count.ts

project stock java
jars=$(printf '%s:' /usr/share/java/{junit4,hamcrest,picocli,apiguardian-api,opentest4j,univocity-parsers}.jar \
    /usr/share/java/junit-{jupiter-{api,engine},platform-{commons,console,engine,launcher,reporting}}.jar \
    /usr/share/java/opentest4j-reporting-{events,schema}.jar)
for version in 4 5; do javac -cp "$jars" -d out$version src/main/java/shop/Stock.java junit$version/shop/*.java; done
for case in caused-by heap logged; do record java/$case java -Xmx32m -cp out4 shop.Stock $case; done
record javac/missing-symbol javac Shelf.java
record junit/junit4 java -cp "$jars"out4 org.junit.runner.JUnitCore shop.StockTest
record junit/console java -cp "$jars"out5 org.junit.platform.console.ConsoleLauncher -c shop.StockTest
record junit/surefire mvn -B -o test
record junit/gradle gradle --offline --no-daemon --console=plain test

project doses r
for case in calls missing-package traceback rlang segfault caught; do record r/$case Rscript fit.R $case; done
record testthat/local Rscript -e 'testthat::test_local("doses")'
record r-cmd/check-tests R CMD check --no-manual doses
echo 'Imports: tidyframes' >>doses/DESCRIPTION
record r-cmd/check-dependency R CMD check --no-manual doses
mkdir library && record r-cmd/install-dependency R CMD INSTALL -l library doses

project shop node
echo '{}' >package.json
echo 'const total = (;' >broken.js && echo 'require("./broken");' >broken.test.js
record jest/syntax-error jest broken
echo 'test("pays", () => new Promise(() => {}), 50);' >slow.test.js
record jest/timeout jest slow
echo 'const total = (cart) => cart.items.length; Promise.any([(async () => total({}))()]);' >any.js
record node/aggregate node any.js
record node-test/tape node cart.tape.js
cat >again.go <<'GO'
package main

func fourth(items []int) int { return items[3] }

func main() {
	defer func() { panic(recover()) }()
	fourth(nil)
}
GO
record go/panics-again go run again.go
cat >till.rs <<'RUST'
struct Till;
impl Drop for Till { fn drop(&mut self) { panic!("the till is still open") } }
fn main() { let _till = Till; None::<u16>.expect("need a port"); }
RUST
rustc till.rs && RUST_BACKTRACE=0 record rust/panic-in-drop sh -c './till 2>&1 | grep -v "^ "'

project shelf ginkgo
GO111MODULE=off GOPATH=/usr/share/gocode record ginkgo/version-1 go test
