(ns cart-test (:require [clojure.test :refer :all]))

(deftest adds-tax
  (is (= 119 (+ 100 20))))

(run-tests)
