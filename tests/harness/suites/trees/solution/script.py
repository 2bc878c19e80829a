age = int(input("Age? "))
print("Next year:", age + 1)
