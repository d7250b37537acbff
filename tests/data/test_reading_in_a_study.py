from support.study import BIN, normal

MESSY = "Trial 4\nid,y\n,(share)\ns1,10%\ns2,-999\ns3,30%\ns4,20%\ns5,60%\n\nTaken in May\n"


def test_the_report_says_how_the_file_was_read(study):
    study.write("y.csv", MESSY.encode("utf-16"))
    analyses = {
        "whole": normal({"source": "y.csv", "missing": {"y": -999}}),
        "part": normal({"source": "y.csv", "lines": [6, 8]}),
    }
    study.configure(analyses).run()
    assert study.estimate("whole", "mu") == 30
    assert study.row("part/summary", stage="posterior", parameter="mu")["n"] == "3"
    report = (study.results / "report.html").read_text()
    for words in ["Passed over lines 3 and 10", "Taken in May", "y are in %"]:
        assert words in study.output
        assert words in report
    for words in ["dropped (line 5)", "read as utf-16", "Only lines 6 to 8", "over line 1, above"]:
        assert words.lower() in report.lower()


def test_init_takes_the_options_that_its_messages_recommend(study):
    study.write("y.csv", "id;y\ns1;1.125\ns2;-999\ns3;1.375\ns4;1.250\nTotal;3.750\n")
    command = [BIN / "bayesmake", "init", "s", "--data", "y.csv", "--column", "y"]
    for advice, options in [
        ("--decimal", ["--decimal", "."]),
        ("--lines 2 5", ["--lines", "2", "5"]),
        ("--missing -999", ["--missing", "-999", "--encoding", "cp1251"]),
    ]:
        assert advice in study.call(command, cwd=study.folder, succeeds=False).output
        command += options
    study.call(command, cwd=study.folder)
    made = type(study)(study.folder / "s").run("summaries")
    assert made.estimate("y", "mu", "median") == 1.25
