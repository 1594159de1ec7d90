const rates = [1, 2;
