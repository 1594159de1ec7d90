package broken

func Size() int { return count }
