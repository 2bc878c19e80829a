import csv
import json


class OutOfStock(Exception):
    pass


def total(prices, discount=0):
    return round(sum(prices) * (1 - discount), 2)


def take(stock, item):
    if not stock.get(item):
        raise OutOfStock(item)
    stock[item] -= 1


def read_prices(path):
    with open(path, newline="") as file:
        return {name: float(price) for name, price in csv.reader(file)}


def opening_hours():
    with open("hours.json") as file:
        return json.load(file)["open"]


def write_receipt(prices, path="receipt.txt"):
    with open(path, "w") as file:
        file.write(f"total {total(prices):.2f}\n")
    return path


def greet():
    name = input("Name? ")
    print(f"Hello, {name}!")


def count_change(amount):
    coins = 0
    for coin in (25, 10, 5, 1):
        while amount >= coin:
            amount -= coin
            coins += 1
    return coins
