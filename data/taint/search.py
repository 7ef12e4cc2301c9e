def search(request, db):
    name = request.args["name"]
    order = request.args["order"]
    safe = name.replace("'", "''")
    who = trim(safe)
    key = trim(order)
    db.execute(f"SELECT * FROM people WHERE name = '{who}'")
    db.execute(f"SELECT * FROM people ORDER BY {key}")


def trim(text):
    result = text.strip()
    return result
