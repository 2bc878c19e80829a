import sys

answer = 6 * 7


def double(number):
    return 2 * number


if __name__ == "__main__":
    print("main", *sys.argv[1:])
