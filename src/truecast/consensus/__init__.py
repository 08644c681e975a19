"""The most accurate forecast that we can publish. Each kind of question names its family.

A family sees reports and outcomes, and is told the credit's blend. It never changes credit, and
nothing that it learns about a forecaster is a truthful score. Its definition is part of the log's
format: to change a member or a constant takes a new format, under a new name.
"""
