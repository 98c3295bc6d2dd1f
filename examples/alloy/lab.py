"""Stands in for melting, rolling, annealing and a tensile test."""

from nextbatch.problems import alloy

simulator = alloy(elements=6, process=True, properties=True)


def simulated_lab(recipe):
    results = simulator({"Hom_Temp": 1373, "Anneal_Time": 1} | recipe)
    return {"YS": round(results["YS"]), "El": round(results["El"], 1)}
