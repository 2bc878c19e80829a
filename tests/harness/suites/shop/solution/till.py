import sys

from shop import total

if __name__ == "__main__":
    discount = float(sys.argv[1]) if sys.argv[1:] else 0
    for line in sys.stdin:
        if line.strip() == "quit":
            break
        print(total(map(float, line.split()), discount), flush=True)
