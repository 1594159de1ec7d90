genrule(name = "typo", srcs = ["typo.c"], outs = ["typo.o"], cmd = "gcc -c $< -o $@")

genrule(name = "tables", srcs = ["//data:rows"], outs = ["tables.csv"], cmd = "cp $< $@")

genrule(name = "stamp", outs = ["stamp.txt"], cmd = "echo 1 >$@")
