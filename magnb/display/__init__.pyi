from .comparison import compare as compare
from .exports import to_dataframe as to_dataframe
from .exports import to_html as to_html
from .exports import to_markdown as to_markdown
from .exports import to_mermaid as to_mermaid
from .live.explorer import explore as explore
from .rendering import render as render
