"""Sample roster exports of each LMS, each paired with its expected student ids."""

ROSTER_EXPORTS = {
    "canvas": (
        "\ufeffStudent,ID,SIS User ID,SIS Login ID,Section,Quiz (7)\n,,,,,Manual Posting\n    "
        "Points Possible,,,,,5\n"
        '"Ibáñez, Inés",11,0071,ines,B,\n"D\'Arcy, Tom",12,,tom,A,4\n"Student, Test",99,,5c1e,A,\n',
        ["11", "12"],
    ),
    "canvas-split": (
        ("LastName;FirstName;ID;SIS Login ID\nIbáñez;Inés;11;ines\nD'Arcy;Tom;12;tom\n"),
        ["11", "12"],
    ),
    "moodle": (
        (
            '"First name",Surname,"Email address",Groups\nInés,Ibáñez,i@x.test,"A, '
            "B\"\nTom,D'Arcy,t@x.test,\n"
        ),
        ["i@x.test", "t@x.test"],
    ),
    "blackboard": (
        (
            "Last Name\tFirst Name\tUsername\tStudent ID\tLast "
            "Access\nIbáñez\tInés\tines\t0071\t\nD'Arcy\tTom\ttom\t\t\n"
        ),
        ["ines", "tom"],
    ),
    "brightspace": (
        (
            "OrgDefinedId,Username,Last Name,First Name,End-of-Line "
            "Indicator\n#0071,#ines,Ibáñez,Inés,#\n#0072,#tom,D'Arcy,Tom,#\n"
        ),
        ["0071", "0072"],
    ),
    "classroom": (
        (
            "Last Name,First Name,Email "
            "Address,Quiz\nDate,,,2-Mar\nPoints,,,5\nIbáñez,Inés,i@x.test,\nD'Arcy,Tom,t@x.test,4\n"
        ),
        ["i@x.test", "t@x.test"],
    ),
    "titled": (
        ("Period 3\n\nNAME,STUDENT NUMBER\nInés Ibáñez,0071\n\nTom D'Arcy,0072\n"),
        ["0071", "0072"],
    ),
    "names": ("Inés Ibáñez\n\n  Tom   D'Arcy\n", ["ines-ibanez", "tom-darcy"]),
    "numbered": (
        "Period 3 Statistics\n\n1. Inés Ibáñez\n2. Tom D'Arcy\n",
        ["ines-ibanez", "tom-darcy"],
    ),
    "surnames-first": ("Ibáñez, Inés\nD'Arcy, Tom\n", ["ines-ibanez", "tom-darcy"]),
}
