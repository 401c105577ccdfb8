"""Invented sheets of several kinds, for fitting and for measuring table queries."""

import csv
import random
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

NAMES = "Ana Ben Chloe Dev Elif Femi Greta Hugo Ines Jon Kira Liam Mona Nils Omar Pia".split()  # noqa: SIM905
SURNAMES = "Okafor Lindqvist Marsh Tanaka Ruiz Novak Adler Petit Singh Walsh".split()  # noqa: SIM905


@dataclass
class Kind:
    thing: str
    things: str
    key: str  # the header of the column that names a row
    prefix: str  # of its codes. With none, rows are people
    categories: dict[str, str]  # header: its values, with "|" between them
    measures: dict[str, tuple[int, int, str, str]]  # header: least, most, format, another word for it
    date: str = ""
    flag: str = ""


KINDS = [
    Kind(
        "order",
        "orders",
        "Order ID",
        "PO-",
        {
            "Region": "North|South|East|West",
            "Status": "shipped|pending|cancelled|returned",
            "Supplier": "Harlow Metals Ltd|Kestrel GmbH|Oakum Inc|Pike Trading",
        },
        {"Quantity": (1, 90, "{}", "units"), "Total cost": (40, 9000, "${:,}", "price")},
        "Order date",
    ),
    Kind(
        "employee",
        "employees",
        "Name",
        "",
        {
            "Department": "Finance|Legal|IT|Marketing|Human Resources",
            "Office": "Leeds|Oslo|Lisbon|New York",
            "Role": "analyst|manager|engineer|intern",
        },
        {"Salary": (28000, 140000, "{}", "pay"), "Age": (21, 66, "{}", "age")},
        "Start date",
        "Remote",
    ),
    Kind(
        "ticket",
        "tickets",
        "Ticket",
        "T-",
        {
            "Priority": "urgent|high|normal|low",
            "State": "open|closed|on hold|escalated",
            "Team": "Billing|Network|Security",
        },
        {"Hours": (1, 120, "{}", "time")},
        "Opened",
    ),
    Kind(
        "shipment",
        "shipments",
        "Reference",
        "SH",
        {
            "Carrier": "Tern Air|Boreal Freight|Quay Line",
            "Destination": "Chile|Ghana|Japan|Norway|Peru",
            "Mode": "air|sea|rail",
        },
        {
            "Weight (kg)": (5, 4000, "{:,}", "mass"),
            "Freight (EUR)": (90, 7000, "{}", "freight"),
            "Pallets": (1, 12, "{}", "pallets"),
        },
        "Dispatched",
        "Insured",
    ),
    Kind(
        "product",
        "products",
        "SKU",
        "K",
        {"Category": "lamp|chair|desk|shelf|rug", "Warehouse": "Derby|Ghent|Turin"},
        {
            "Unit price": (9, 800, "£{}.50", "cost"),
            "Stock": (0, 400, "{}", "inventory"),
            "Rating": (1, 5, "{}", "score"),
        },
        "",
        "Discontinued",
    ),
    Kind(
        "expense",
        "expenses",
        "No.",
        "E-",
        {
            "Type": "travel|meals|software|training|hotel",
            "Submitted by": "Ana Ruiz|Jon Marsh|Pia Novak|Omar Singh",
            "Approval": "approved|rejected|waiting",
        },
        {"Amount": (8, 2500, "{}.25", "value")},
        "Date",
    ),
    Kind(
        "machine",
        "machines",
        "Machine",
        "Unit ",
        {
            "Type": "lathe|press|welder|laser cutter",
            "Location": "main hall|annex|yard",
            "Condition": "working|broken|retired",
        },
        {
            "Power (kW)": (2, 90, "{}", "output"),
            "Capacity": (10, 900, "{}", "volume"),
            "Operators": (1, 6, "{}", "workers"),
        },
    ),
    Kind(
        "contract",
        "contracts",
        "Contract",
        "C-",
        {
            "Vendor": "Lumen Data|Norrland AB|Vantage Care|Wick & Sons",
            "Status": "active|expired|terminated",
            "Owner": "Greta|Hugo|Mona",
        },
        {"Annual value": (2000, 400000, "{:,}", "worth"), "Term (months)": (6, 60, "{}", "duration")},
        "End date",
        "Auto renew",
    ),
    Kind(
        "sale",
        "sales",
        "Receipt",
        "R",
        {
            "Store": "Airport|Harbour|Old Town",
            "Channel": "online|retail|wholesale",
            "Product": "coffee|tea|cocoa",
        },
        {"Revenue": (20, 5000, "{}", "income"), "Units": (1, 200, "{}", "items")},
        "Date",
    ),
    Kind(
        "grant",
        "grants",
        "Grant",
        "G-",
        {
            "Funder": "Aster Trust|City Council|Wold Foundation",
            "Field": "biology|physics|history",
            "Outcome": "awarded|declined|withdrawn",
        },
        {"Budget": (5000, 900000, "€{:,}", "funding"), "Staff": (1, 14, "{}", "employees")},
        "Deadline",
    ),
    Kind(
        "property",
        "properties",
        "Listing",
        "L",
        {"City": "Bath|York|Perth|Cork", "Use": "office|shop|flat|garage", "Tenancy": "let|vacant"},
        {
            "Rent": (400, 9000, "{}", "rental"),
            "Area (m2)": (20, 900, "{}", "size"),
            "Rooms": (1, 9, "{}", "bedrooms"),
        },
        "",
        "Furnished",
    ),
    Kind(
        "student",
        "students",
        "Student",
        "",
        {
            "Course": "Law|Nursing|Economics",
            "Result": "passed|failed|deferred",
            "Campus": "Riverside|Hillcrest",
        },
        {"Score": (20, 99, "{}", "grade"), "Attendance": (40, 100, "{}%", "attendance")},
    ),
    Kind(
        "订单",
        "订单",
        "订单编号",
        "D",
        {"地区": "华东|华南|华北|西南", "状态": "已付款|逾期|取消"},
        {"金额（万元）": (2, 900, "{}", "金额"), "数量": (1, 90, "{}", "数量")},
    ),
    Kind(
        "Rechnung",
        "Rechnungen",
        "Rechnung",
        "RE-",
        {"Kunde": "Falke AG|Moser KG|Linde GmbH", "Status": "offen|bezahlt|storniert"},
        {"Betrag": (20, 900, "{},50 €", "Betrag"), "Menge": (1, 90, "{}", "Menge")},
    ),
]


def rows_of(kind: Kind, count: int, chance: random.Random) -> list[list[str]]:
    """The header, then the rows."""
    people = [f"{name} {surname}" for name in NAMES for surname in SURNAMES]
    keys = [f"{kind.prefix}{101 + n}" for n in range(count)] if kind.prefix else chance.sample(people, count)
    rows = [[kind.key, *kind.categories, *kind.measures, *filter(None, [kind.date, kind.flag])]]
    for key in keys:
        row = [key, *(chance.choice(values.split("|")) for values in kind.categories.values())]
        row += [form.format(chance.randint(low, high)) for low, high, form, _ in kind.measures.values()]
        row += [str(date(2022, 1, 1) + timedelta(chance.randrange(1095)))] * bool(kind.date)
        rows.append(row + [chance.choice(["yes", "no"])] * bool(kind.flag))
    return rows


def write(path: Path, rows: list[list[str]]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path
