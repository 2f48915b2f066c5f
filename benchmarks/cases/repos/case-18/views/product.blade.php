<h1>{{ $product->name }}</h1>
<img src="{{ $product->photo }}" alt="">
<p class="price">{{ money($price) }}</p>
<button>Add to basket</button>
