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
    later_date: str = ""  # a second column of dates
    other_names: str = ""  # for its rows, with "|" between them
    compared: tuple[str, str] | None = None  # a measure, and the one that it is held against

    @property
    def language(self) -> str:
        return "zh" if not self.thing.isascii() else "de" if self.thing.istitle() else "en"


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
        later_date="Delivery date",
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
        other_names="people|staff|workers|team members",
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
        later_date="Resolved",
        other_names="issues|cases",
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
        later_date="Arrival",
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
        other_names="items|lines",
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
        {"销售地区": "华东|华南|华北|西南", "订单状态": "已付款|逾期|取消"},
        {"金额（万元）": (2, 900, "{}", "金额"), "数量": (1, 90, "{}", "数量")},
        "下单日期",
    ),
    Kind(
        "员工",
        "员工",
        "工号",
        "G",
        {"所属部门": "财务部|销售部|技术部|人事部", "城市": "北京|深圳|成都", "职级": "经理|主管|专员"},
        {"月薪": (5000, 40000, "{}", "工资"), "年龄": (22, 59, "{}", "年龄")},
        "入职时间",
        other_names="人",
    ),
    Kind(
        "报销单",
        "报销单",
        "单据号",
        "BX",
        {"费用类型": "差旅费|办公费|招待费", "经办人": "王芳|李强|陈静", "审核状态": "已通过|未通过|待审核"},
        {"报销金额（元）": (200, 90000, "{}", "费用")},
        "报销日期",
        other_names="报销|记录",
    ),
    Kind(
        "Rechnung",
        "Rechnungen",
        "Rechnung",
        "RE-",
        {"Kunde": "Falke AG|Moser KG|Linde GmbH", "Status": "offen|bezahlt|storniert"},
        {"Betrag": (20, 900, "{},50 €", "Betrag"), "Menge": (1, 90, "{}", "Menge")},
        "Datum",
    ),
    Kind(
        "Auftrag",
        "Aufträge",
        "Auftrag",
        "A-",
        {
            "Standort": "Bremen|Graz|Basel",
            "Art": "Wartung|Montage|Reparatur",
            "Techniker": "Huber|Krause|Lang",
        },
        {"Kosten": (80, 9000, "{} €", "Kosten")},
        "Termin",
        "Abgerechnet",
    ),
    Kind(
        "bill",
        "bills",
        "Bill ref",
        "B",
        {"Payee": "Anvil Print|Corry Gas|Dune Couriers|Ember IT", "Stage": "settled|queried|scheduled|draft"},
        {"Subtotal ($)": (30, 40000, "{}.40", "cost"), "Tax ($)": (3, 4000, "{}.10", "tax")},
        "Bill date",
        later_date="Pay by date",
    ),
    Kind(
        "project",
        "projects",
        "Project",
        "P-",
        {"Lead": "Elif|Femi|Nils", "Phase": "design|build|handover"},
        {
            "Estimate": (9000, 90000, "{}", "estimate"),
            "Spent": (9000, 90000, "{}", "spend"),
            "Weeks": (2, 60, "{}", "duration"),
        },
        "Kickoff",
        compared=("Spent", "Estimate"),
    ),
    Kind(
        "part",
        "parts",
        "Part no",
        "X",
        {"Bin": "top shelf|cage|floor", "Maker": "Ostrom|Yates|Zenner"},
        {
            "Price": (2, 300, "${}", "cost"),
            "On hand": (0, 90, "{}", "stock"),
            "Reorder level": (5, 60, "{}", "minimum"),
        },
        other_names="items",
        compared=("On hand", "Reorder level"),
    ),
]


def rows_of(kind: Kind, count: int, chance: random.Random) -> list[list[str]]:
    """The header, then the rows."""
    people = [f"{name} {surname}" for name in NAMES for surname in SURNAMES]
    keys = [f"{kind.prefix}{101 + n}" for n in range(count)] if kind.prefix else chance.sample(people, count)
    rows = [
        [kind.key, *kind.categories, *kind.measures, *filter(None, [kind.date, kind.later_date, kind.flag])]
    ]
    for key in keys:
        row = [key, *(chance.choice(values.split("|")) for values in kind.categories.values())]
        row += [form.format(chance.randint(low, high)) for low, high, form, _ in kind.measures.values()]
        day = date(2022, 1, 1) + timedelta(chance.randrange(1095))
        row += [str(day)] * bool(kind.date) + [str(day + timedelta(40))] * bool(kind.later_date)
        rows.append(row + [chance.choice(["yes", "no"])] * bool(kind.flag))
    return rows


@dataclass
class Grid:
    """A cross-table: one figure for each row and column. Lists have "|" between their items."""

    title: str
    corner: str
    rows: str
    columns: str
    across: str = ""  # what the columns are, if they can be added up


GRIDS = [
    Grid("Bookings", "Branch", "Leith|Moray|Tayside|Orkney", "Q1|Q2|Q3|Q4", "quarter"),
    Grid(
        "Donations",
        "Source",
        "Legacies|Street appeal|Online|Payroll giving",
        "Jan|Feb|Mar|Apr|May|Jun",
        "month",
    ),
    Grid("Shipments", "Line", "Valves|Pumps|Seals|Hoses|Gauges", "Europe|Asia|Americas", "region"),
    Grid("Energy use", "Building", "Library|Gym|Town hall|Depot", "July|August|September", "month"),
    Grid("Spending", "Item", "Wages|Rent|Insurance|Fuel|Repairs|Postage", "Plan|Outturn|Last year"),
    Grid("Orders won", "Rep", "Adler|Marsh|Novak|Petit|Ruiz", "Target|Achieved"),
    Grid("Event costs", "Category", "Venue|Catering|Speakers|Printing", "Forecast|Spent"),
]


def cells_of(grid: Grid, chance: random.Random) -> list[list[str]]:
    columns = grid.columns.split("|")
    figures = {name: [chance.randint(20, 9000) for _ in columns] for name in grid.rows.split("|")}
    if chance.random() < 0.5:
        figures["Total"] = list(map(sum, zip(*figures.values(), strict=True)))
    return [[grid.corner, *columns], *([name, *map(str, own)] for name, own in figures.items())]


def write(path: Path, rows: list[list[str]]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path
