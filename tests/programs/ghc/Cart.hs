module Cart where

total :: [Int] -> String
total prices = sum prices
