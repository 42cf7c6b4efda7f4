"""Other tools' ways of writing nodes and edges."""

import io
import json

import networkx
import pytest

from memstudio import InputError
from memstudio.core.formats.property_graph.cells import as_list
from memstudio.core.formats.reading import read_graphs
from memstudio.core.model.graph import Limits
from memstudio.core.model.times import parse_time
from tests.core.formats.graph_samples import POTTERY, as_parquet, triples, write_files


@pytest.fixture
def read(tmp_path):
    def read(limits=None, **files):
        return [each.graph for each in read_graphs(write_files(tmp_path, **files), limits=limits or Limits())]

    return read


def entities(graphs):
    return {each.text: each for graph in graphs for each in graph.entities if each.role == "claim"}


def types(graphs):
    return {name: entity.type for name, entity in entities(graphs).items()}


def notes(graphs):
    return [(graph.entities[note.subject].text, note.text) for graph in graphs for note in graph.observations]


def messages(graphs):
    return "\n".join(str(problem) for graph in graphs for problem in graph.problems)


def node(key, label, name):
    return {"type": "node", "id": key, "labels": [label], "properties": {"name": name, "type": "other"}}


def relationship(key, start, verb, end):
    ends = {"start": {"id": start["id"]}, "end": {"id": end["id"]}}
    return {"id": key, "type": "relationship", "label": verb, **ends, "properties": {"source": "log"}}


TYPES = {"Kiln": "Tool", "Glaze": "Material", "Café": "Place"}
NODES = KILN, GLAZE, CAFE = [node(str(n), label, name) for n, (name, label) in enumerate(TYPES.items())]
RELS = [relationship("0", KILN, "melts", GLAZE), relationship("1", CAFE, "owns", KILN)]
ELEMENTS = [
    *(
        {"data": {"id": name[0], "name": name, "type": kind}, "position": {"x": 1}}
        for name, kind in TYPES.items()
    ),
    *({"data": {"id": verb, "source": a[0], "target": b[0], "interaction": verb}} for a, verb, b in POTTERY),
]


def pottery(kind=networkx.MultiDiGraph):
    graph = kind()
    graph.add_nodes_from((name, {"type": word}) for name, word in TYPES.items())
    for source, verb, target in POTTERY:
        graph.add_edge(source, target, relation=verb)
    return graph


def written(write, graph, **options):
    write(graph, file := io.BytesIO(), **options)
    return file.getvalue()


def lines(values):
    return "\n".join(map(json.dumps, values))


DIALECTS = {
    "neptune": {
        "n": "~id,~label,name:String(single)\nv1,Tool,Kiln\nv2,Material,Glaze\nv3,Place;Shop,Café\n",
        "e": "~id,~from,~to,~label,source:String,target:String\ne1,v1,v2,melts,a,b\ne2,v3,v1,owns,,\n",
    },
    "bulk": {
        "n": ':ID;name;:LABEL\n1;Kiln;Tool\n2;Glaze;Material\n3;Café;"Entity;Place"\n',
        "e": ":START_ID,:END_ID,:TYPE\n1,2,melts\n3,1,owns\n",
    },
    "id spaces": {
        "a": "id:ID(Thing){id-type:int},title,:LABEL\n1,Kiln,Tool\n2,Glaze,Material\n",
        "b": ":ID(Place),place_name,:LABEL\n1,Café,Place\n",
        "c": ":START_ID(Thing),:END_ID(Thing),:TYPE\n1,2,melts\n",
        "d": ":START_ID(Place),:END_ID(Thing),:TYPE\n1,1,owns\n",
    },
    "header apart": {
        "n_header.csv": ":ID,name,:LABEL\n",
        "n-part1.csv": "1,Kiln,Tool\n2,Glaze,Material\n",
        "n-part2.csv": "3,Café,Place\n",
        "e-header.csv": ":START_ID,:TYPE,:END_ID",
        "e.csv": "1,melts,2\n3,owns,1\n",
    },
    "typed parquet": {
        "n": as_parquet({"~id": [1, 2, 3], "~label": list(TYPES.values()), "name:String": list(TYPES)}),
        "e": as_parquet({"~from": [1, 3], "~to": [2, 1], "~label": ["melts", "owns"]}),
    },
    "apoc csv": {
        "a": '"_id","_labels","name","_start","_end","_type","name"\n"0",":Tool","Kiln",,,,\n'
        '"1",":Material:Wet","Glaze",,,,\n"2",":Place","Café",,,,\n,,,"0","1","melts","x"\n'
        ',,,"2","0","owns",\n'
    },
    "apoc csv with types, apart": {
        "n": "_id:id,_labels:label,name,_start:id,_end:id,_type:label\n0,:Tool,Kiln,,,\n"
        "1,:Material,Glaze,,,\n2,:Place,Café,,,\n",
        "e": "_start:id,_end:id,_type:label\n0,1,melts\n2,0,owns\n",
    },
    "apoc lines": {"a": lines(NODES + RELS)},
    "apoc array": {"a": json.dumps(RELS + NODES, indent=2, sort_keys=True)},
    "apoc, edited": {"a": lines([each | {"type": each["type"].upper(), "x": 1} for each in NODES + RELS])},
    "apoc document": {"a": json.dumps({"nodes": NODES, "rels": RELS})},
    "apoc maps": {
        "a": json.dumps({"nodes": {n["id"]: n for n in NODES}, "rels": {r["id"]: r for r in RELS}})
    },
    "apoc query": {
        "a": lines([{"a": KILN, "r": RELS[0], "b": GLAZE}, {"a": CAFE, "r": [RELS[1]], "b": KILN}])
    },
    "apoc ends only": {"a": lines([RELS[0] | {"start": KILN, "end": GLAZE}, RELS[1] | {"start": CAFE}])},
    "cytoscape": {"a": json.dumps({"data": {}, "elements": {"nodes": ELEMENTS[:3], "edges": ELEMENTS[3:]}})},
    "cytoscape list": {"a": json.dumps({"elements": ELEMENTS})},
    "cytoscape array": {"a": json.dumps(ELEMENTS)},
    "networkx's cytoscape": {"a": json.dumps(networkx.cytoscape_data(pottery()))},
    "gexf": {"a": written(networkx.write_gexf, pottery())},
    "gexf 1.1": {"a": written(networkx.write_gexf, pottery(networkx.DiGraph), version="1.1draft")},
    "gml": {"a": written(networkx.write_gml, pottery())},
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gives_the_same_graph(read, dialect):
    graphs = read(**DIALECTS[dialect])
    assert (types(graphs), triples(*graphs)) == (TYPES, POTTERY)
    assert not [problem for graph in graphs for problem in graph.problems if problem.severity == "error"]


def test_a_class_is_never_the_name_and_typed_cells_are_converted(read):
    graphs = read(
        n="~id,~label,label,code:string,gates:Int,open:Bool,observations:String[]\n"
        "1,port;hub,port,KEL,4,true,Deep;Busy\\; at noon\n2,port,port,,x,,\n"
    )
    assert types(graphs) == {"KEL": "port", "2": "port"}
    assert entities(graphs)["KEL"].body == {
        "labels": ["hub"],
        "extra": {"label": "port", "code": "KEL", "gates": 4, "open": True, "id": "1"},
    }
    assert notes(graphs) == [("KEL", "Deep"), ("KEL", "Busy; at noon")]
    assert "named by their “code”" in messages(graphs)


def test_an_edge_without_ends_is_no_node(read):
    graphs = read(n=DIALECTS["neptune"]["n"], e=DIALECTS["neptune"]["e"] + "e3,,,melts,,\n")
    assert (types(graphs), triples(*graphs)) == (TYPES, POTTERY)
    assert "line 4: This edge has no source" in messages(graphs)


def test_a_colon_in_an_ordinary_header_changes_nothing(read):
    graphs = read(n="name:String,type,dc:type\nKiln,Tool,oven\n")
    assert entities(graphs)["Kiln"].body == {"extra": {"dc:type": "oven"}}


@pytest.mark.parametrize(
    "cell",
    [
        '["a, b", "it\'s"]',
        "['a, b', \"it's\"]",
        "['a, b'\n 'it\\'s']",
        "('a, b', \"it's\")",
        '{"a, b","it\'s"}',
    ],
)
def test_a_list_in_a_cell_is_its_items(read, cell):
    table = 'name,type,observations\nKiln,"[""Tool"",""Oven""]","{}"\n'.format(cell.replace('"', '""'))
    graphs = read(n=table)
    assert notes(graphs) == [("Kiln", "a, b"), ("Kiln", "it's")]
    assert (types(graphs), entities(graphs)["Kiln"].body) == ({"Kiln": "Tool"}, {"labels": ["Oven"]})


@pytest.mark.parametrize(
    "text", ["[draft] fires hot", "[1]", "[a, b]", '("so-called")', '{"a": "b"}', "['a'", "[[Kiln]]"]
)
def test_brackets_in_a_text_stay(text):
    assert as_list(text) == [text]


@pytest.mark.parametrize(
    "words",
    [("Dirigé", "Non dirigé"), ("GERICHTET", "Ungerichtet"), ("Oriente", "Non oriente"), ("有向", "無向")],
)
def test_a_translated_direction_is_no_verb(read, words):
    (graph,) = read(e="Source,Target,Type\nA,B,{}\nB,C,{}\n".format(*words))
    assert [(edge.type, edge.body["extra"]["direction"]) for edge in graph.relations] == [
        ("links_to", "directed"),
        ("links_to", "undirected"),
    ]


def test_directed_among_verbs_is_a_verb(read):
    (graph,) = read(e="source,target,type\nAda,Film,DIRECTED\nBo,Film,ACTED_IN\n")
    assert [edge.type for edge in graph.relations] == ["DIRECTED", "ACTED_IN"]


def test_ports_and_nested_graphs_keep_their_data_to_themselves(read):
    graphs = read(
        a='<graphml><key id="n" attr.name="name"/><graph><node id="a"><port name="p"><data key="n">'
        'Flue</data></port><data key="n">Kiln</data></node><node id="b"><graph id="g">'
        '<data key="n">Plan</data><node id="c" labels=":Tool"><data key="n">Wheel</data></node></graph>'
        '<data key="n">Shed</data></node></graph></graphml>'
    )
    assert types(graphs) == {"Kiln": "", "Shed": "", "Wheel": "Tool"}
    extras = {name: entity.body["extra"] for name, entity in entities(graphs).items()}
    assert list(extras["Kiln"]["ports"][0].values()) == ["p", "Flue"]
    assert (extras["Shed"]["graphs"], extras["Wheel"]["parent"]) == ([{"id": "g", "name": "Plan"}], "b")


@pytest.mark.parametrize(
    "spell",
    [
        lambda graph: json.dumps(networkx.node_link_data(graph, edges="links")),
        lambda graph: json.dumps(networkx.adjacency_data(graph)),
        lambda graph: json.dumps(networkx.cytoscape_data(graph)),
        lambda graph: written(networkx.write_graphml_xml, graph),
        lambda graph: written(networkx.write_gexf, graph),
        lambda graph: written(networkx.write_gml, graph),
        lambda graph: "source,target,key\n" + "\n".join(",".join(map(str, edge)) for edge in graph.edges),
    ],
)
def test_the_keys_of_a_multigraph_are_verbs_unless_they_are_numbers(read, spell):
    graph = networkx.MultiDiGraph()
    for key in ("rents", "sweeps", None):
        graph.add_edge("Ada", "Shed", key)
    assert [verb for _, verb, _ in triples(*read(a=spell(graph)))] == ["links_to", "rents", "sweeps"]


def test_keys_that_are_ids_are_no_verbs(read):
    links = [{"key": "ab", "source": "a", "target": "b"}, {"key": "ba", "source": "b", "target": "a"}]
    (graph,) = read(a=json.dumps({"nodes": ["a", "b"], "edges": links}))
    assert {edge.type for edge in graph.relations} == {"links_to"}


def test_only_a_true_claim_of_graphrag_is_a_relation(read):
    claims = {
        "covariate_type": ["claim"] * 4,
        "type": ["OWNS", "STOLE", "BROKE", "AGE"],
        "description": ["Ada owns it", "Ada stole it", None, "Ada is old"],
        "subject_id": ["ADA"] * 4,
        "object_id": ["KILN", "KILN", "KILN", "NONE"],
        "status": ["TRUE", "FALSE", "suspected", "TRUE"],
    }
    graphs = read(c=as_parquet(claims))
    assert (triples(*graphs), list(entities(graphs))) == ([("ADA", "OWNS", "KILN")], ["ADA", "KILN"])
    assert [text for _, text in notes(graphs)] == [
        "Found to be false: Ada stole it",
        "Suspected, but not verified: ADA BROKE KILN",
        "Ada is old",
    ]


def test_an_observation_in_a_cell_may_have_its_own_date(read):
    cell = json.dumps([{"text": "Relined", "date": "2024-05-06"}, "Hot"]).replace('"', '""')
    (graph,) = read(n=f'name,type,created,observations\nKiln,Tool,2020-01-02,"{cell}"\n')
    assert [(note.text, note.created) for note in graph.observations] == [
        ("Relined", parse_time("2024-05-06")),
        ("Hot", parse_time("2020-01-02")),
    ]


GEXF = """<gexf xmlns="http://gexf.net/1.3" xmlns:v="http://gexf.net/1.3/viz"><graph>
<attributes class="node"><attribute id="0" title="type" type="string"><default>Tool</default></attribute>
<attribute id="1" title="age" type="integer"/><attribute id="2" title="observations" type="liststring"/>
</attributes><attributes class="edge"><attribute id="0" title="key" type="string"/></attributes>
<nodes><node id="a" label="Kiln"><v:size value="2"/>
<attvalues><attvalue for="1" value="old"/><attvalue for="2" value="[Hot, Round]"/></attvalues>
<nodes><node id="b" label="Shelf"><attvalues><attvalue for="1" value="3"/></attvalues></node></nodes>
<edges><edge source="b" target="a" type="undirected" label="lies in"/></edges></node></nodes>
<edges><edge id="1" source="a" target="b" type="directed" kind="heats">
<attvalues><attvalue for="0" value="k"/></attvalues></edge>
<edge id="1" source="a" target="z" type="feeds"/></edges></graph></gexf>"""


def test_gexf_that_networkx_alone_would_refuse_or_reorder(read):
    graphs = read(a=GEXF)
    assert types(graphs) == {"Kiln": "Tool", "Shelf": "Tool"}
    assert triples(*graphs) == [
        ("Kiln", "feeds", "z"),
        ("Kiln", "heats", "Shelf"),
        ("Shelf", "lies in", "Kiln"),
    ]
    assert notes(graphs) == [("Kiln", "Hot"), ("Kiln", "Round")]
    assert entities(graphs)["Kiln"].body["extra"] == {"age": "old", "viz": {"size": 2.0}, "id": "a"}
    assert entities(graphs)["Shelf"].body["extra"] == {"pid": "a", "age": 3, "id": "b"}
    assert "line 11: “z” is not among the nodes" in messages(graphs)


def test_a_gexf_drawing_is_kept_as_it_is_written(read):
    drawn = '<v:color hex="#007700"/><v:position x="1.5" y="far"/><v:size/>'
    edge = '<edge source="a" target="b"><v:thickness value="3"/></edge></edges></graph>'
    (graph,) = read(a=GEXF.replace('<v:size value="2"/>', drawn).replace("</edges></graph>", edge))
    assert graph.entities[0].body["extra"]["viz"] == {
        "color": {"hex": "#007700"},
        "position": {"x": 1.5, "y": "far"},
        "size": {},
    }
    assert graph.relations[-1].body["extra"] == {"viz": {"thickness": 3}}


def test_a_heading_like_a_query_is_no_query(read):
    assert triples(*read(a="Match (id),source,rel,target\n1,Kiln,melts,Glaze\n")) == POTTERY[1:]


def test_gml_that_networkx_alone_would_refuse_or_misread(read):
    graphs = read(
        a='Creator "a pen"\n# it\'s 6" wide\ngraph\n[\n'
        ' node [ id 1 label "Café" description "Open\n\nlate" ]\n'
        ' node [ id 2 label "Kiln" ]\n edge [ source 2 target 1 label "warms" weight 1e-05 ]\n'
        ' edge [ source 2 target 1 label "lights" ]\n edge [ source 1 target 9 ]\n]'
    )
    assert triples(*graphs) == [
        ("Café", "links_to", "9"),
        ("Kiln", "lights", "Café"),
        ("Kiln", "warms", "Café"),
    ]
    assert (notes(graphs), graphs[0].relations[0].body) == ([("Café", "Open\n\nlate")], {"weight": 1e-05})
    assert "line 11: “9” is not among the nodes" in messages(graphs)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<!DOCTYPE gexf [<!ENTITY a "b">]>' + GEXF, "has a DTD"),
        ("<gexf>" + "<a>" * 99, "limits.json_depth"),
        (GEXF.replace("Kiln", "k" * 3000), "limits.record_bytes"),
        (GEXF[:-30], "line 11: this is not well-formed XML"),
        (GEXF.replace('for="1"', 'for="7"'), "not valid GEXF"),
        ("graph [" + " a [" * 99, "limits.json_depth"),
        ('graph [ node [ label "' + "k" * 3000 + '" ] ]', "limits.record_bytes"),
        ("graph [\n node [ id 1 ]\n node [ id", "not valid GML"),
        ("graph [ ] ] ] x [ [", "closes nothing"),
        ("graph [ ] graph [ ]", "exactly one graph"),
    ],
    ids=lambda value: value[:20],
)
def test_damaged_or_oversized_gexf_and_gml_are_refused(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(Limits(record_bytes=2000), a=text)
